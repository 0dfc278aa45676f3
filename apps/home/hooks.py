from apps.common.extensions import Link, navigation

navigation.add(Link(label="Home", url_name="home", order=0))
