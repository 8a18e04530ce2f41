"""Is a model calibrated, and how sure is that?"""
