-- Run once, by a superuser. Shoalcast's own role owns its database and can do nothing else.
\getenv password SHOALCAST_DATABASE_PASSWORD
CREATE ROLE shoalcast LOGIN PASSWORD :'password';
CREATE DATABASE shoalcast OWNER shoalcast;
\connect shoalcast
CREATE EXTENSION postgis_raster CASCADE;
