from ceptron.cli import main

main()
