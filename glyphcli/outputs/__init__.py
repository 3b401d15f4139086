"""Writing files so that none is lost, and Make never sees half of one."""
