"""`--method sparse`"""
