"""Who wrote this by hand?"""
