"""Selection of the validation scheme: candidate structures of the rows, and the measurement of their effect."""
