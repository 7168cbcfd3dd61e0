"""`--method interaction`"""
