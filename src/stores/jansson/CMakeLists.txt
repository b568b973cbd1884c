# Few jobs read JSON, and every library makes the start of a program slower.
add_tenlode_module(jansson SOURCES module.c LIBRARIES dep::jansson)
