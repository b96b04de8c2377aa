"""From a sensor array's readings over time to one row of features for each recording or window."""
