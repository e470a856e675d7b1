from sqlopt_tui.cli import main

main()
