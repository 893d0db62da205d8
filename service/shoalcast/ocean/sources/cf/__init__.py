"""Reading NetCDF and Zarr files that follow the CF conventions, more or less."""
