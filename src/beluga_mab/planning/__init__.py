"""The planner's parts: the state machine, dispatch, the journal and readiness."""
