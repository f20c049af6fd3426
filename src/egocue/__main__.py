from egocue.cli import main

main()
