"""`--method fusion`"""
