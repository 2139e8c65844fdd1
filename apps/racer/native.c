/* Weft through its own interface, and the limit. */
#include "entrant.h"
#include "run/limit.h"

static Outcome reset_c(const Case *run) {
    return job_is_sparse(run->job) ? sparse_reset_c(&run->sparse)
                                   : case_reset_c(run, &run->matrices[C]);
}

const Entrant weft_entrant = {"weft", .reset = reset_c, .call = case_call,
                              .finish = verify_and_digest_c};

static Limit limit;

/* Only a call of Weft's tells how many flops a block-sparse or structured case has. */
static Outcome open_limit(Case *run, char **paths) {
    (void)paths;
    static Case with_target;
    with_target = *run;
    with_target.other_c = run->matrices[C];
    CHECK(reset_c(run));
    CHECK(job_is_sparse(run->job) || job_has_structure(run->job) ? case_call(run) : SUCCESS);
    return limit_open(&limit, &with_target);
}

static Outcome call_limit(const Case *run) {
    (void)run;
    limit_run(&limit);
    return SUCCESS;
}

const Entrant limit_entrant = {"limit", .open = open_limit, .call = call_limit};
