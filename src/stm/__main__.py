from stm.cli.main import main

main()
