from apps.common.extensions import Link, navigation

navigation.add(Link(label="Models", url_name="registry:list", order=70))
