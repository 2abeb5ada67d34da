"""What all plots share. It loads matplotlib, so it is imported lazily."""
