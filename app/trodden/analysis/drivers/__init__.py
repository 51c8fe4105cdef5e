"""How people drive and how their cars are geared, from speed and rpm."""
