"""`--method interaction`: actions with objects, in stills and in video."""
