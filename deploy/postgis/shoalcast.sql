-- Run once, by a superuser. Shoalcast's own role owns its database and can do nothing else.
\set ON_ERROR_STOP on
-- A statement that fails is otherwise logged, password and all.
SET log_min_error_statement = panic;
SET log_statement = none;
\getenv password SHOALCAST_DATABASE_PASSWORD
CREATE ROLE shoalcast LOGIN PASSWORD :'password';
CREATE DATABASE shoalcast OWNER shoalcast;
REVOKE ALL ON DATABASE shoalcast FROM PUBLIC;
\connect shoalcast
CREATE EXTENSION postgis_raster CASCADE;
