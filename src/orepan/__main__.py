from orepan.cli import main

main()
