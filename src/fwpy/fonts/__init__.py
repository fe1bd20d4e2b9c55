"""Which font is this printed in?"""
