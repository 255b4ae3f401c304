from beluga_mab import Search

policy = "examples/epsilon_greedy.py:epsilon_greedy"
search = Search([0.0, 1.0, 2.0], policy=policy, options={"epsilon": 0.2})
search.tell(search.ask(), 3.0)
