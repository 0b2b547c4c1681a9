from krr_gui.cli import main

raise SystemExit(main())
