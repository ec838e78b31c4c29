SHIM_SOURCES += probes/codelets/*.c probes/codelets/*.S
