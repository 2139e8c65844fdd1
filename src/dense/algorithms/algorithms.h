/* The algorithms that turn a checked call into steps. */
#pragma once

#include "dense/algorithms/sequence.h"

/* A copy step whose views may have any structure. */
void append_structured_copy(Sequence *sequence, Step copy);
void append_fill_other_triangle(Sequence *sequence, View a);

/* Whether a multiply has a symmetric or Hermitian input that had better stay where it lies. */
bool symm_is_thin(const weft_matrix *const matrices[OPERANDS], const weft_op ops[2]);
void append_thin_symm(Sequence *sequence, Step step);

/* A multiply step, plus the same with A and B exchanged. */
void append_rank_2k(Sequence *sequence, Step first);

/* B = A B and B = A^-1 B, for a triangular A. No matrix is empty. */
void append_trmm(Sequence *sequence, View a, View b);
void append_trsm(Sequence *sequence, View a, View b);

/* As LAPACK's routines of these names, in place. No matrix is empty. */
void append_potrf(Sequence *sequence, View a);
void append_potrs(Sequence *sequence, View factor, View b);
void append_trtri(Sequence *sequence, View t);
void append_lauum(Sequence *sequence, View t);

/* A = L^-1 A L^-H, or without `inverts` L^H A L. */
void append_hegst(Sequence *sequence, bool inverts, View a, View factor);
