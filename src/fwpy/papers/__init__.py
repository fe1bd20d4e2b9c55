"""The methods of the two papers, and the textures that they start from."""
