! weft_plan.h: what a dense call would cost.
module weft_plans
  use weft_c_interface
  use weft_failures
  use weft_handles
  use weft_values
  implicit none

contains

  subroutine weft_plan_create(ranks, ranks_per_node, plan, status)
    integer, intent(in) :: ranks, ranks_per_node
    type(weft_plan), intent(out) :: plan
    integer, intent(out), optional :: status
    call report(c_plan_create(ranks, ranks_per_node, plan%handle), status)
  end subroutine

  subroutine weft_plan_free(plan)
    type(weft_plan), intent(inout) :: plan
    call c_plan_free(plan%handle)
    plan = weft_plan()
  end subroutine

  subroutine weft_plan_set(plan, option, value, status)
    type(weft_plan), intent(inout) :: plan
    integer, intent(in) :: option
    class(*), intent(in) :: value
    integer, intent(out), optional :: status
    call report(c_plan_set(plan%handle, option, wide(value)), status)
  end subroutine

  subroutine weft_plan_operand(plan, operand, grid_rows, grid_columns, order, type, layout, status)
    type(weft_plan), intent(inout) :: plan
    integer, intent(in) :: operand, grid_rows, grid_columns, order, type
    type(weft_layout), intent(in) :: layout
    integer, intent(out), optional :: status
    call report(c_plan_operand(plan%handle, operand, grid_rows, grid_columns, order, type, &
                               layout), status)
  end subroutine

  subroutine weft_plan_view(plan, operand, row, column, rows, columns, status)
    type(weft_plan), intent(inout) :: plan
    integer, intent(in) :: operand
    class(*), intent(in) :: row, column, rows, columns
    integer, intent(out), optional :: status
    call report_indexed(c_plan_view(plan%handle, operand, wide(row) - 1, wide(column) - 1, &
                                    wide(rows), wide(columns)), status)
  end subroutine

  subroutine weft_plan_view_as(plan, operand, structure, triangle, status)
    type(weft_plan), intent(inout) :: plan
    integer, intent(in) :: operand, structure
    character(*), intent(in) :: triangle
    integer, intent(out), optional :: status
    call report(c_plan_view_as(plan%handle, operand, structure, letter(triangle)), status)
  end subroutine

  subroutine weft_plan_multiply(plan, op_a, op_b, alpha, status)
    type(weft_plan), intent(inout) :: plan
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha
    integer, intent(out), optional :: status
    call report(c_plan_multiply(plan%handle, letter(op_a), letter(op_b), scalar(alpha)), status)
  end subroutine

  subroutine weft_plan_update_rank_2k(plan, op_a, op_b, alpha, status)
    type(weft_plan), intent(inout) :: plan
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha
    integer, intent(out), optional :: status
    call report(c_plan_update_rank_2k(plan%handle, letter(op_a), letter(op_b), scalar(alpha)), &
                status)
  end subroutine

  subroutine weft_plan_copy(plan, op, alpha, status)
    type(weft_plan), intent(inout) :: plan
    character(*), intent(in) :: op
    class(*), intent(in) :: alpha
    integer, intent(out), optional :: status
    call report(c_plan_copy(plan%handle, letter(op), scalar(alpha)), status)
  end subroutine

  subroutine weft_plan_multiply_in_place(plan, side, op, alpha, triangle, status)
    type(weft_plan), intent(inout) :: plan
    character(*), intent(in) :: side, op
    class(*), intent(in) :: alpha
    integer, intent(in) :: triangle
    integer, intent(out), optional :: status
    call report(c_plan_multiply_in_place(plan%handle, letter(side), letter(op), scalar(alpha), &
                                         triangle), status)
  end subroutine

  subroutine weft_plan_solve(plan, side, op, alpha, triangle, status)
    type(weft_plan), intent(inout) :: plan
    character(*), intent(in) :: side, op
    class(*), intent(in) :: alpha
    integer, intent(in) :: triangle
    integer, intent(out), optional :: status
    call report(c_plan_solve(plan%handle, letter(side), letter(op), scalar(alpha), triangle), &
                status)
  end subroutine

  subroutine weft_plan_apply_solver(plan, solver, factor, status)
    type(weft_plan), intent(inout) :: plan
    integer, intent(in) :: solver, factor
    integer, intent(out), optional :: status
    call report(c_plan_apply_solver(plan%handle, solver, factor), status)
  end subroutine

  integer(c_int64_t) function weft_plan_read(plan, rank, counter)
    type(weft_plan), intent(in) :: plan
    integer, intent(in) :: rank, counter
    weft_plan_read = c_plan_read(plan%handle, rank, counter)
  end function

  subroutine weft_plan_split(plan, m, n, k)
    type(weft_plan), intent(in) :: plan
    integer, intent(out) :: m, n, k
    call c_plan_split(plan%handle, m, n, k)
  end subroutine

  real(c_double) function weft_plan_seconds(plan)
    type(weft_plan), intent(in) :: plan
    weft_plan_seconds = c_plan_seconds(plan%handle)
  end function
end module
