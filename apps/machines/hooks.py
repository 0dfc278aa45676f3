from apps.common.extensions import Link, navigation

navigation.add(Link(label="Machines", url_name="machines:list", order=10))
