"""`evenhand rank` and `evenhand plan`."""

from evenhand.ranking import verb
from evenhand.terminal.commands import command, deliver

rank = command(verb.rank)(deliver)
plan = command(verb.plan)(deliver)
