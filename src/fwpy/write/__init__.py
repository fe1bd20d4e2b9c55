"""Writing files whole, and never over something that matters."""
