"""The shape descriptor of the default methods, for printed lines and for handwritten pages."""
