from g2g_core.cli.main import main

main()
