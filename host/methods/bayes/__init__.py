"""`--method bayes`"""
