SHIM_SOURCES += probes/python/*.c
