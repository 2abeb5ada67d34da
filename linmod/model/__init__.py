"""`lm` and its model: thin methods that hand over to the packages below, which never import this one."""
