"""What each coefficient and each F test means, worked out from the design."""
