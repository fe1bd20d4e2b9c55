Box = tuple[int, int, int, int]
