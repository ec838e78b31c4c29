SHIM_SOURCES += probes/mpi/*.c
