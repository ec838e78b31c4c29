SHIM_SOURCES += probes/guard/*.c
