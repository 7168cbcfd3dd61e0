"""`--method trajectories`"""
