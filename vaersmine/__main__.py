from vaersmine.commands.cli import main

main()
