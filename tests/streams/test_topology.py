import re
from pathlib import Path

from citestream.streams import agents, topics, topology


def test_the_table_is_what_the_agents_declare():
    table = topology.__doc__.split("-\n")[1].split("\n\n")[0]
    rows = [row.split() for row in re.split(r"\n(?=\S)", table)]
    assert rows == [[agent.stage, agent.reads, *agent.writes] for agent in topology.AGENTS]


def test_each_work_topic_has_one_agent_and_each_agent_one_file():
    work = [topic for topic in topics.ALL if topic.keeping == "work"]
    assert sorted(agent.reads for agent in topology.AGENTS) == sorted(work)
    files = {file.stem for file in Path(agents.__file__).parent.glob("[a-z]*.py")}
    assert sorted(getattr(topology, name).reads for name in files) == sorted(work)
