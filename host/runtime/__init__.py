"""What the rest stands on: files, the cache's folder, threads, processes and the cluster."""
