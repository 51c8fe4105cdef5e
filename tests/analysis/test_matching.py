from tests.maps import draw, route


def test_one_stray_fix_does_not_turn_into_a_side_street():
    town = draw(
        """
        A--1---2-B---4--C
                 |3
                 D
        """,
        ["ABC", "BD"],
    )
    assert route(town.roads().match(town.at("1234"))) == ["ABC"]
