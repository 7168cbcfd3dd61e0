"""Space-time interest points, described by histograms of gradient and of flow."""
