// The variables through which a job's launcher tells each process its rank.
#pragma once

#include <stdlib.h>

struct job_launcher {
    const char *rank, *ranks, *job;
};

// The one that started this process, or NULL.
static inline const struct job_launcher *launcher_of_environment(void) {
    static const struct job_launcher launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE"},
        {"PMI_RANK", "PMI_SIZE", "PMI_JOBID"}, // MPICH and Intel MPI
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MPIRUN_ID"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID"},
    };
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (getenv(launchers[i].rank) && getenv(launchers[i].ranks))
            return &launchers[i];
    return NULL;
}
