"""Planning and writing the layers of every repo that the config lists."""
