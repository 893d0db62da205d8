"""The two papers: the chub mackerel study and habitat maps. The daily service needs neither."""
