"""What an analysis returns, and how it is saved, loaded and put into words."""

from bodyself.results.study import Study, check_folder, load

__all__ = ["Study", "check_folder", "load"]
