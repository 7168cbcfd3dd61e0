"""`--method forest`"""
